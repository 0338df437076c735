apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: gateway}
  ports:
    - {name: calls, port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
spec:
  # Each pod takes the certificate of its own name, so another replica needs another secret below.
  replicas: 2
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 360
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: tappet
          args:
            - proxy
            - --certs=/etc/tappet/$(POD_NAME)
            - --listen=:8080
            - --advertise=$(POD_IP)
            - --control=control:7071
            - --threads=2
            - --memory=768MiB
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: calls, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: calls}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1280Mi}
          # The Service needs a moment to stop sending callers here.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: gateway-0, mountPath: /etc/tappet/gateway-0, readOnly: true}
            - {name: gateway-1, mountPath: /etc/tappet/gateway-1, readOnly: true}
      volumes:
        - {name: gateway-0, secret: {secretName: gateway-0}}
        - {name: gateway-1, secret: {secretName: gateway-1}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tappet, app.kubernetes.io/component: gateway}
