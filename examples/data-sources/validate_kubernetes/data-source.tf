# Each plan warns unless there are at least three nodes, and all are ready.
check "nodes_are_ready" {
  data "validate_kubernetes" "nodes" {
    cluster {
      config_path    = "~/.kube/config"
      config_context = "production"
    }
    object {
      kind      = "Node"
      min_count = 3
    }
  }

  assert {
    condition     = data.validate_kubernetes.nodes.passed
    error_message = data.validate_kubernetes.nodes.report
  }
}
