package report

import (
	"bytes"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

// renderPrometheus writes a file for node_exporter's textfile collector. Series
// carry the check's id, since the collector rejects one that two files share.
func renderPrometheus(run Run, id string) ([]byte, error) {
	sample := func(value float64, more ...*dto.LabelPair) *dto.Metric {
		labels := []*dto.LabelPair{{Name: new("label"), Value: &run.Label}, {Name: new("kind"), Value: &run.Kind}, {Name: new("id"), Value: &id}}
		return &dto.Metric{Label: append(labels, more...), Gauge: &dto.Gauge{Value: &value}}
	}
	families := []*dto.MetricFamily{
		gauge("validate_check_success", "Whether the check as a whole passed.", []*dto.Metric{sample(oneIf(run.Passed()))}),
	}
	perHost := func(name, help string, value func(gate.Host) float64) {
		var samples []*dto.Metric
		for _, host := range run.Hosts {
			if run.Passed() && !host.Passed && len(host.Failure.Findings) == 0 {
				continue // Enough others passed first, so it has no verdict to alert on.
			}
			samples = append(samples, sample(value(host), &dto.LabelPair{Name: new("host"), Value: &host.Name}))
		}
		if len(samples) > 0 {
			families = append(families, gauge(name, help, samples))
		}
	}
	perHost("validate_success", "Whether the host passed.", func(h gate.Host) float64 { return oneIf(h.Passed) })
	perHost("validate_duration_seconds", "Time from the start of the run to the end of the host's last attempt.",
		func(h gate.Host) float64 { return h.Elapsed.Seconds() })
	perHost("validate_attempts", "Attempts made on the host.", func(h gate.Host) float64 { return float64(h.Attempts) })
	perHost("validate_failed_attempts", "Attempts on the host that did not pass.", func(h gate.Host) float64 { return float64(h.Failures) })
	perHost("validate_last_run_timestamp_seconds", "When the run began.", func(gate.Host) float64 { return float64(run.Started.Unix()) })

	var out bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&out, family); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func gauge(name, help string, samples []*dto.Metric) *dto.MetricFamily {
	return &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum(), Metric: samples}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
