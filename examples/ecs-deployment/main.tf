resource "validate_http" "deployed" {
  url    = coalesce(var.endpoint, "https://ecs.${var.region}.amazonaws.com/")
  method = "POST"
  headers = {
    Content-Type = "application/x-amz-json-1.1"
    X-Amz-Target = "AmazonEC2ContainerServiceV20141113.DescribeServices"
  }
  request_body = jsonencode({ cluster = var.cluster, services = [var.service] })
  interval     = "5s" # AWS limits the rate of calls.
  timeout      = "20m"
  triggers     = { task_definition = var.task_definition_arn }

  aws_sigv4 {
    service = "ecs"
    region  = var.region
  }

  body {
    # A rollback also ends in COMPLETED, but with the earlier task definition.
    json {
      path   = "$.services[0].deployments[?@.status == 'PRIMARY'].taskDefinition"
      equals = var.task_definition_arn
    }
    json {
      path   = "$.services[0].deployments[?@.status == 'PRIMARY'].rolloutState"
      equals = "COMPLETED"
    }
  }
}
