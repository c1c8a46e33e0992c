# For the Pod Security templates, which declare these settings.

since(minor): settings.podSecurityStandardsVersion >= minor
isRestricted: settings.podSecurityStandardsLevel == 'Restricted'
# Windows has none of these controls, and the standard knows that from 1.25.
isLinuxPod: "!(since(25) && isWindows)"
# Root in a user namespace is not root on the node, and the standard knows that from 1.35.
isRootHarmless: since(35) && hasUserNamespace
