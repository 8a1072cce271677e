package kubernetes

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

// rule tells whether an object of some kind is ready. An error means that it could not be told.
type rule func(*examination, *api.Object) (readiness, error)

// on makes a rule of one that needs nothing but the object, decoded.
func on[T any](judge func(*api.Object, *T) readiness) rule {
	return func(_ *examination, object *api.Object) (readiness, error) {
		decoded, err := api.As[T](object)
		if err != nil {
			return readiness{}, err
		}
		return judge(object, decoded), nil
	}
}

func groupKind(resource api.Resource) string { return resource.Group + "/" + resource.Kind }

func ruleFor(resource api.Resource) rule {
	if isWorkload(resource) {
		return func(e *examination, object *api.Object) (readiness, error) {
			return e.workloadReady(resource.Kind, object)
		}
	}
	switch groupKind(resource) {
	case "/Pod":
		return (*examination).podReady
	case "/Service":
		return (*examination).serviceReady
	case "batch/Job":
		return (*examination).jobReady
	case "networking.k8s.io/Ingress":
		return on(func(_ *api.Object, ingress *balanced) readiness { return ingress.hasAddress() })
	case "/Node":
		return on(nodeReady)
	case "/Namespace":
		return inPhase("Active")
	case "/PersistentVolumeClaim":
		return inPhase("Bound")
	case "/PersistentVolume":
		return inPhase("Bound", "Available")
	case "apiextensions.k8s.io/CustomResourceDefinition":
		return hasConditions("NamesAccepted", "Established")
	case "apiregistration.k8s.io/APIService":
		return hasConditions("Available")
	case "autoscaling/HorizontalPodAutoscaler":
		return hasConditions("AbleToScale", "ScalingActive")
	case "certificates.k8s.io/CertificateSigningRequest":
		return on(certificateIssued)
	case "policy/PodDisruptionBudget":
		return on(budgetMet)
	case "batch/CronJob", "/ResourceQuota", "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
		"flowcontrol.apiserver.k8s.io/FlowSchema", "flowcontrol.apiserver.k8s.io/PriorityLevelConfiguration":
		return exists // Their status is a record of use.
	}
	if !resource.HasStatus && isBuiltIn(resource.Group) {
		return exists
	}
	return on(func(object *api.Object, report *reported) readiness {
		state := wantedCondition{"Ready", "True"}.judge(object, report)
		if !state.ready && report.Status.Conditions.Get("Ready").Type == "" {
			state.hint = "If objects of this kind have no Ready condition, add a condition or json block. " +
				"If it is enough that they exist, set ready = false."
		}
		return state
	})
}

// isBuiltIn leaves out custom resources, whose operators may write a status although their CRDs declare none.
func isBuiltIn(group string) bool {
	switch group {
	case "", "apps", "admissionregistration.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
		"networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io":
		return true
	}
	return false
}

func exists(*examination, *api.Object) (readiness, error) { return isReady, nil }

func hasConditions(types ...string) rule {
	return on(func(object *api.Object, report *reported) readiness {
		for _, conditionType := range types {
			if state := (wantedCondition{conditionType, "True"}).judge(object, report); !state.ready {
				return state
			}
		}
		return isReady
	})
}

func inPhase(phases ...string) rule {
	return on(func(_ *api.Object, phased *struct{ Status struct{ Phase string } }) readiness {
		return readiness{ready: slices.Contains(phases, phased.Status.Phase), want: phases[0], got: cmp.Or(phased.Status.Phase, "no phase")}
	})
}

func nodeReady(object *api.Object, report *reported) readiness {
	if network := report.Status.Conditions.Get("NetworkUnavailable"); network.Status == "True" {
		return readiness{want: "a network", got: "NetworkUnavailable=True" + network.Explanation()}
	}
	return wantedCondition{"Ready", "True"}.judge(object, report)
}

func certificateIssued(_ *api.Object, request *struct{ Status struct{ Certificate string } }) readiness {
	return readiness{ready: request.Status.Certificate != "", want: "a certificate", got: "none"}
}

type budget struct {
	Status struct {
		ObservedGeneration             api.Generation
		CurrentHealthy, DesiredHealthy int
	}
}

func budgetMet(object *api.Object, b *budget) readiness {
	if b.Status.ObservedGeneration.Number < object.Metadata.Generation {
		return stale(object, b.Status.ObservedGeneration)
	}
	return readiness{
		ready: b.Status.CurrentHealthy >= b.Status.DesiredHealthy,
		want:  fmt.Sprintf("%d healthy pods", b.Status.DesiredHealthy), got: fmt.Sprint(b.Status.CurrentHealthy),
	}
}
