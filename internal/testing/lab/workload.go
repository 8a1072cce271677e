package lab

import "fmt"

// ServeHTTP is a pod's script that answers "ready" on port 8080.
const ServeHTTP = "exec httpd -f -p 8080 -h /www"

// ProbePort is a container's setting that makes it ready once port 8080 is open.
const ProbePort = "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}"

// PodSpec returns, as YAML, the spec of a pod whose one container, "app", runs a script. The container's port 8080
// is named "web". The container's and the pod's further settings may be empty.
func PodSpec(script, container, pod string) string {
	return fmt.Sprintf("{terminationGracePeriodSeconds: 1, dnsPolicy: Default, containers: [{name: app, image: %q, command: [sh, -c, %q], "+
		"ports: [{name: web, containerPort: 8080}], %s}], %s}", PodImage, script, container, pod)
}

// Workload returns a Deployment, StatefulSet or DaemonSet as YAML. It and its pods have the label app=name.
func Workload(kind, name, podSpec, settings string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s, labels: {app: %[2]s}}, "+
		"spec: {selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: %s}, %s}}", kind, name, podSpec, settings)
}

// Service returns a Service as YAML. Its port 80 leads to the port "web" of the pods with the label app=name.
func Service(name, serviceType string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, "+
		"spec: {type: %s, selector: {app: %[1]s}, ports: [{port: 80, targetPort: web}]}}", name, serviceType)
}
