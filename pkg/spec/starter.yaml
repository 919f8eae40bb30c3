## Put in your own hosts, then run: slipway apply -f THIS_FILE
## Only name, kubernetes.version and hosts are required. Lines with a single # are optional settings.
apiVersion: slipway/v1
kind: Cluster
name: CLUSTER_NAME
# labels: {env: prod}

kubernetes:
  version: 1.34.3
  # scheduleOnControlPlanes: true       ## the default when there are no workers
  # extraSANs: [k8s.example.com]        ## more names for the API server's certificate
  # kubelet: {maxPods: 200}             ## kubeadm and kubeProxy take their own settings in the same way

## How to log in. A host may have its own ssh block, which overrides this one key by key.
## With no keyFile or password, Slipway uses your SSH agent and the usual keys in ~/.ssh.
ssh:
  user: root                            ## or a user who may sudo
  # port: 22
  # keyFile: ~/.ssh/id_ed25519
  # passphrase: {env: SSH_PASSPHRASE}   ## secrets are given as {env: VARIABLE} or {file: PATH}
  # password: {env: SSH_PASSWORD}
  # sudoPassword: {file: sudo-password.txt}
  # bastion: {address: 192.0.2.1, user: jump}

hosts:
  - address: 192.0.2.11
    role: control-plane
  - address: 192.0.2.21
    role: worker
  - address: 192.0.2.22
    role: worker
    # name: gpu-1                       ## the default is the machine's hostname
    # internalAddress: 10.0.0.22        ## what the other nodes reach it on
    # labels: {pool: gpu}
    # taints: ["dedicated=gpu:NoSchedule"]

## The ranges must not overlap any network that the hosts use.
# network:
#   plugin: bridge                      ## needs the hosts on one subnet; with none, you install your own
#   podCIDR: 10.244.0.0/16
#   serviceCIDR: 10.96.0.0/12           ## or, for either, {pool: NAME, size: 16}: see slipway alloc

## Mirrors, for hosts that cannot reach the public registries.
# images:
#   registry: registry.example.com/k8s
# registries:
#   - name: docker.io
#     mirrors: ["https://mirror.example.com"]
