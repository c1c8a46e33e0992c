# The Rancher project of a Namespace. Its annotation is CLUSTER:PROJECT.

rancherProjectID: object.metadata.?annotations[?'field.cattle.io/projectId']
isRancherProjectID(id): id.matches('^[^:]+:[^:]+$')
# A template that uses this declares the lookup of management.cattle.io/v3 Project.
rancherProject(id): lookup('Project', id.split(':')[0], id.split(':')[1])
