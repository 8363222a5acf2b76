# API processes and workers, on a PostgreSQL database and an S3 bucket of yours. docs/deploying.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, worker.yaml]
images:
  - name: drawbridge
    newName: registry.example.com/drawbridge # Where you pushed the image that the Dockerfile builds.
    newTag: latest
configMapGenerator:
  - name: drawbridge
    literals:
      - DRAWBRIDGE_STORAGE_URL=s3://your-bucket/drawbridge
      - AWS_REGION=us-east-1
      - DRAWBRIDGE_DATABASE_URL_FILE=/run/secrets/drawbridge/database-url
      - AWS_ACCESS_KEY_ID_FILE=/run/secrets/drawbridge/aws-access-key-id
      - AWS_SECRET_ACCESS_KEY_FILE=/run/secrets/drawbridge/aws-secret-access-key
