apiVersion: apps/v1
kind: Deployment
metadata:
  name: drawbridge-api
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: api }
  template:
    metadata:
      labels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: api }
    spec:
      enableServiceLinks: false # A Service named drawbridge would overwrite DRAWBRIDGE_PORT.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # The root is read-only and the cache must be writable, so the image's compiled kernels are copied out.
        - name: kernels
          image: drawbridge
          command: [cp, -R, /var/cache/drawbridge/., /cache]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 128Mi }
          volumeMounts:
            - { name: cache, mountPath: /cache }
      containers:
        - name: drawbridge
          image: drawbridge
          args: [serve, --workers, "0"]
          envFrom:
            - configMapRef: { name: drawbridge }
          env:
            - { name: DRAWBRIDGE_API_KEYS_FILE, value: /run/secrets/drawbridge/api-keys }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe: # The first start of a release may migrate the database.
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 8
          lifecycle:
            preStop: { sleep: { seconds: 5 } } # Requests still arrive until every proxy has dropped the pod.
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /run/secrets/drawbridge, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: cache, mountPath: /var/cache/drawbridge }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: secrets
          secret:
            secretName: drawbridge
        - { name: data, emptyDir: {} }
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: drawbridge
spec:
  selector: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: api }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: drawbridge-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: api }
