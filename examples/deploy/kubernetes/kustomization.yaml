apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tappet
resources: [network.yaml, control.yaml, gateway.yaml, worker.yaml]
images:
  # Build ../Dockerfile, and push it to a registry of your own.
  - {name: tappet, newName: registry.example.com/tappet, newTag: "1"}
