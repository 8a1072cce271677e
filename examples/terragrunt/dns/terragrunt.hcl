dependency "app" {
  config_path = "../app"

  mock_outputs                            = { address = "mock.invalid:80" }
  mock_outputs_allowed_terraform_commands = ["init", "validate", "plan"]
}

inputs = {
  address = dependency.app.outputs.address
}
