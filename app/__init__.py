"""The service: settings, command line, HTTP routes, exports and the job system."""
