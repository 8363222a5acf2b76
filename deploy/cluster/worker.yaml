# A worker's port serves only probes and metrics, with no key, so no Service exposes it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drawbridge-worker
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: worker }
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
          args: [worker, --workers, "2"]
          envFrom:
            - configMapRef: { name: drawbridge }
          env:
            - { name: DRAWBRIDGE_METRICS_PORT, value: "8000" }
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
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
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
