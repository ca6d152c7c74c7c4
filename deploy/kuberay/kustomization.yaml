apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sketchid
resources:
  - cluster.yaml
  - network.yaml
  - volumes.yaml
images:
  - name: sketchid
    newTag: "0.1.0"
