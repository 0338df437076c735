# A worker on each node, named for the node. It is in the node's zone, and in a set of the same name.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 360
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A worker in no zone would quietly be placed differently.
        - name: require-zone
          image: tappet
          command: [sh, -c, 'test -n "$ZONE" || { echo "no zone: this needs Kubernetes 1.35 and a labelled node, and then a new pod"; exit 1; }']
          env:
            - name: ZONE
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      containers:
        - name: worker
          image: tappet
          args:
            - invoker
            - --insecure
            - --label=$(NODE)
            - --zone=$(ZONE)
            - --sets=$(ZONE)
            - --listen=:7081
            - --advertise=$(POD_IP)
            - --control=control:7071
            - --metrics=:7082
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: ZONE
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: offers, containerPort: 7081}
            - {name: metrics, containerPort: 7082}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          # The invoker reads its capacity from these limits.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi}
