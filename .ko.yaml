# The webhook's image; docs/webhook.md has the command. ko's default base has the
# system's CA certificates and nothing else.
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
  - id: admitc
    main: ./cmd/admitc
    ldflags: [-s, -w]
