# For the templates that stand for Kubewarden modules.

moduleBefore(version): moduleVersion.isLessThan(semver(version))
