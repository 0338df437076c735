apiVersion: v1
kind: Service
metadata:
  name: control
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: control}
  ports:
    - {name: roles, port: 7071}
    - {name: admin, port: 7070}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: control
spec:
  # Without Consul there is one control plane. Calls go on while it restarts.
  replicas: 1
  serviceName: control
  selector:
    matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: control}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: control}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: control
          image: tappet
          args:
            - control
            - --certs=/etc/tappet/control-0
            - --listen=:7071
            - --advertise=$(POD_IP)
            - --admin=:7070
            - --state-dir=/var/lib/tappet/control
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: TAPPET_TOKEN
              valueFrom: {secretKeyRef: {name: admin-token, key: token}}
          ports:
            - {name: roles, containerPort: 7071}
            - {name: admin, containerPort: 7070}
          readinessProbe:
            httpGet: {path: /readyz, port: admin, scheme: HTTPS}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/tappet}
            - {name: control-0, mountPath: /etc/tappet/control-0, readOnly: true}
      volumes:
        - {name: control-0, secret: {secretName: control-0}}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
