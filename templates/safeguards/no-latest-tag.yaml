apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: no-latest-tag
spec:
  description: Every image has a digest, or a tag other than latest.
  fix: Give the image a version tag, as in nginx:1.27, or a digest.
  resources: [workloads]
  updates: Changed
  bestPractice: true
  let:
    isPinned(image): hasTag(image) && !image.endsWith(':latest') || hasDigest(image)
  checks:
    - for: container in containers
      require: isPinned(imageOf(container))
      field: container.image
      message: >-
        Please specify an explicit, versioned image tag such as '1.0' for container ${container.name}.
        Using explicit version tags is a best practice to ensure reproducibility, prevent unintended
        updates, and facilitate easier debugging and rollbacks. Avoid using the 'latest' tag because
        it can change over time without notice.
    - for: volume in podSpec.volumes
      when: volume.?image.reference.hasValue()
      require: isPinned(volume.image.reference)
      field: volume.image.reference
      message: Please specify an explicit, versioned image tag such as '1.0' for volume ${volume.name}.
