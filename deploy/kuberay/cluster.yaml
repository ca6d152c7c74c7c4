# One group for each node, since a node needs a name and a disk that outlive its pod.
# docs/operator.md has the steps that come first.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: sketchid
  annotations:
    # A bare `ray start` would contact outside addresses.
    ray.io/overwrite-container-cmd: "true"
spec:
  rayVersion: "2.61.0"
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        shareProcessNamespace: true
        securityContext: &user {runAsUser: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        containers:
          - &node
            name: node
            image: sketchid
            command: [sketchid, node, /key/cluster.key, --data, /data/node]
            args: [--name, head, --head]
            ports: [{name: gcs-server, containerPort: 6379}]
            resources:
              limits: {cpu: "4", memory: 8Gi}
            volumeMounts: &mounts
              - {name: data, mountPath: /data}
              - {name: key, mountPath: /key, readOnly: true}
              - {name: scratch, mountPath: /tmp}
            # KubeRay's own probes ask the dashboard, which does not run. A node that fails exits.
            livenessProbe: &alive {exec: {command: ["true"]}}
            readinessProbe: *alive
          - name: coordinator
            image: sketchid
            command: [sketchid, serve, /data/state]
            ports: [{name: grpc, containerPort: 7443}]
            volumeMounts: *mounts
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: sketchid-head}}
          - &key {name: key, secret: {secretName: sketchid-cluster-key, defaultMode: 0440}}
          - &scratch {name: scratch, emptyDir: {}}
  workerGroupSpecs:
    - groupName: one
      replicas: 1
      minReplicas: 1
      maxReplicas: 1
      rayStartParams: {}
      template:
        spec:
          securityContext: *user
          affinity: &apart
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: {ray.io/cluster: sketchid}}
          containers:
            - {<<: *node, args: [--name, one], ports: []}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: sketchid-one}}
            - *key
            - *scratch
    - groupName: two
      replicas: 1
      minReplicas: 1
      maxReplicas: 1
      rayStartParams: {}
      template:
        spec:
          securityContext: *user
          affinity: *apart
          containers:
            - {<<: *node, args: [--name, two], ports: []}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: sketchid-two}}
            - *key
            - *scratch
