"""The engine, which knows nothing of HTTP or storage. docs/architecture.md maps its layers."""
