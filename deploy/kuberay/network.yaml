apiVersion: v1
kind: Service
metadata:
  name: sketchid
spec:
  selector: {ray.io/cluster: sketchid, ray.io/node-type: head}
  ports: [{name: grpc, port: 7443}]
---
# The pods reach each other and DNS, and nothing else. Only gRPC is open to others.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sketchid
spec:
  podSelector: {matchLabels: {ray.io/cluster: sketchid}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: {matchLabels: {ray.io/cluster: sketchid}}}]
    - ports: [{port: 7443}]
  egress:
    - to: [{podSelector: {matchLabels: {ray.io/cluster: sketchid}}}]
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
