package facts

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// CloudInit is what cloud-init has done in this boot.
type CloudInit struct {
	Finished bool
	// Errors ended a module or a stage. cloud-init went on after Warnings, which it calls
	// recoverable errors. Deprecation notices are among neither.
	Errors, Warnings []string
}

// Unlike those in /var/lib/cloud, these are not left from an earlier boot.
const (
	cloudInitResult = "/run/cloud-init/result.json"
	cloudInitStatus = "/run/cloud-init/status.json"
)

// CloudInit reads cloud-init's own records.
func (q *Query) CloudInit() Fact[CloudInit] {
	// The result is read first, as it is written last.
	findResult, findStatus := q.Content(cloudInitResult), q.Content(cloudInitStatus)
	return func(a *Answers) (CloudInit, error) {
		result, err := findResult(a)
		if errors.Is(err, ErrMissing) {
			return CloudInit{}, nil
		}
		if err != nil {
			return CloudInit{}, required(cloudInitResult, err)
		}
		status, err := findStatus(a)
		if err != nil {
			return CloudInit{}, required(cloudInitStatus, err)
		}
		return parseCloudInit(result, status)
	}
}

type cloudInitStage struct {
	Start, Finished *float64
	Errors          []string
	Recoverable     map[string][]string `json:"recoverable_errors"` // By log level.
}

func parseCloudInit(resultText, statusText string) (CloudInit, error) {
	var result struct{ V1 *struct{ Errors *[]string } }
	var status struct {
		V1 *struct {
			Stage  *string         // The one that is running.
			Local  cloudInitStage  `json:"init-local"`
			Init   cloudInitStage  `json:"init"`
			Config cloudInitStage  `json:"modules-config"`
			Final  *cloudInitStage `json:"modules-final"`
		}
	}
	if json.Unmarshal([]byte(resultText), &result) != nil || result.V1 == nil || result.V1.Errors == nil ||
		json.Unmarshal([]byte(statusText), &status) != nil || status.V1 == nil || status.V1.Final == nil {
		return CloudInit{}, verdict.Advise("the files in /run/cloud-init are not in the expected form", "See what cloud-init status --long says.")
	}
	found := CloudInit{Finished: status.V1.Stage == nil && status.V1.Final.Finished != nil, Errors: *result.V1.Errors}
	for _, stage := range []cloudInitStage{status.V1.Local, status.V1.Init, status.V1.Config, *status.V1.Final} {
		found.Errors = append(found.Errors, stage.Errors...)
		if found.Finished && stage.Start != nil && stage.Finished == nil {
			found.Errors = append(found.Errors, "a stage was killed before it ended")
		}
		for _, level := range slices.Sorted(maps.Keys(stage.Recoverable)) {
			if level != "DEPRECATED" {
				found.Warnings = append(found.Warnings, stage.Recoverable[level]...)
			}
		}
	}
	slices.Sort(found.Errors)
	slices.Sort(found.Warnings)
	found.Errors, found.Warnings = slices.Compact(found.Errors), slices.Compact(found.Warnings)
	return found, nil
}
