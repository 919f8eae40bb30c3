# One control plane and two worker nodes on one subnet.
apiVersion: slipway/v1
kind: Cluster
name: small
kubernetes:
  version: 1.34.3
ssh:
  user: ubuntu
  keyFile: ~/.ssh/id_ed25519
hosts:
  - address: 192.0.2.11
    role: control-plane
  - address: 192.0.2.21
    role: worker
  - address: 192.0.2.22
    role: worker
