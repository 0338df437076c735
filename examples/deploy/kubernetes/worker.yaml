# The workers of one zone. Copy this file for each further zone.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: edge
spec:
  # Each pod takes the certificate of its own name, so another replica needs another secret below.
  # With fewer than two, a restart leaves the zone without a worker.
  replicas: 2
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: worker, app.kubernetes.io/instance: edge}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: worker, app.kubernetes.io/instance: edge}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 360
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # The certificates vouch for this zone, so the pods must run there.
      nodeSelector: {topology.kubernetes.io/zone: plant}
      containers:
        - name: worker
          image: tappet
          args:
            - invoker
            - --certs=/etc/tappet/$(POD_NAME)
            - --listen=:7081
            - --advertise=$(POD_IP)
            - --control=control:7071
            - --metrics=:7082
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: offers, containerPort: 7081}
            - {name: metrics, containerPort: 7082}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          # The invoker reads its capacity from these limits.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: edge-0, mountPath: /etc/tappet/edge-0, readOnly: true}
            - {name: edge-1, mountPath: /etc/tappet/edge-1, readOnly: true}
      volumes:
        - {name: edge-0, secret: {secretName: edge-0}}
        - {name: edge-1, secret: {secretName: edge-1}}
