apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sketchid-head
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 200Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sketchid-one
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 200Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sketchid-two
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 200Gi}}
