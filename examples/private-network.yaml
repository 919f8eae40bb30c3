# Hosts behind a bastion, with password logins, mirrors for everything, and settings passed through to
# kubeadm, the kubelet, kube-proxy and containerd.
apiVersion: slipway/v1
kind: Cluster
name: private
labels:
  env: prod

kubernetes:
  version: 1.34.3
  scheduleOnControlPlanes: false
  extraSANs:
    - k8s.example.com
  kubeadm:
    apiServer:
      extraArgs:
        - name: event-ttl
          value: 4h
  kubelet:
    maxPods: 200
    serializeImagePulls: false
  kubeProxy:
    mode: nftables
  patches:
    - target: kube-apiserver
      patch:
        spec:
          containers:
            - name: kube-apiserver
              resources:
                requests:
                  memory: 1Gi

ssh:
  user: admin
  password: {env: SSH_PASSWORD} # also answers sudo
  bastion:
    address: bastion.example.com
    port: 2222
    user: jump
    keyFile: keys/bastion
    passphrase: {file: keys/bastion-passphrase.txt}

hosts:
  - address: 198.51.100.11
    name: cp-1
    role: control-plane
  - address: 198.51.100.21
    name: worker-1
  - address: 198.51.100.22
    name: gpu-1
    labels:
      pool: gpu
    taints:
      - dedicated=gpu:NoSchedule
    kubelet:
      maxPods: 50
    ssh:
      user: ubuntu
      sudoPassword: {env: GPU_SUDO_PASSWORD}

network:
  plugin: bridge
  podCIDR: 172.20.0.0/16
  serviceCIDR: 172.21.0.0/20

containerd:
  config: |
    version = 3
    [plugins."io.containerd.cri.v1.images"]
    max_concurrent_downloads = 6

sources:
  kubernetes: https://mirror.example.com/kubernetes
  containerd: https://mirror.example.com/containerd
  runc: https://mirror.example.com/runc
  cniPlugins: https://mirror.example.com/cni-plugins

images:
  registry: registry.example.com/k8s

registries:
  - name: docker.io
    mirrors:
      - https://registry.example.com:5000
