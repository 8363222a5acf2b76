# A StatefulSet stops the old pod before it starts a new one, and only one server at a time can use a data folder.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: drawbridge
spec:
  replicas: 1
  serviceName: drawbridge
  selector:
    matchLabels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: server }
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
          args: [serve]
          envFrom:
            - configMapRef: { name: drawbridge }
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
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce] # Block storage: SQLite cannot run on NFS.
        resources:
          requests: { storage: 50Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: drawbridge
spec:
  selector: { app.kubernetes.io/name: drawbridge, app.kubernetes.io/component: server }
  ports:
    - { name: http, port: 8000, targetPort: http }
