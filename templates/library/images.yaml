# The parts of an image reference: [registry/]repository[:tag][@digest].

# A workload's template can leave a container's image for another tool to fill in.
imageOf(container): container.?image.orValue('')

hasDigest(image): image.contains('@')
# A colon before the last slash starts a port, not a tag.
hasTag(image): image.matches('^[^@]*:[^/@]+(@|$)')
