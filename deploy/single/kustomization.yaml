# One container, with its jobs and draws on one volume. docs/deploying.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml]
images:
  - name: drawbridge
    newName: registry.example.com/drawbridge # Where you pushed the image that the Dockerfile builds.
    newTag: latest
configMapGenerator:
  - name: drawbridge
    literals:
      - DRAWBRIDGE_WORKERS=2
      - DRAWBRIDGE_API_KEYS_FILE=/run/secrets/drawbridge/api-keys
