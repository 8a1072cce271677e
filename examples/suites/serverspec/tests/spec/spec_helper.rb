require 'serverspec'
require 'net/ssh'

host = ENV.fetch('TARGET_HOST')
options = Net::SSH::Config.for(host, [ENV.fetch('VALIDATE_SSH_CONFIG')])

set :backend, :ssh
set :host, options[:host_name]
set :ssh_options, options.merge(config: false, non_interactive: true)
set :disable_sudo, true
