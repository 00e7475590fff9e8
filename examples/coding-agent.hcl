# A sandbox for a coding agent: the machine's real tools, limits that fit a build, and two hosts to reach.
#
#   GIT_TOKEN=... bulkhead --config coding-agent.hcl mcp --workspace project --allow-publish
#
# Put your git host in place of git.example.com, your organisation in place of acme, and your package registry in place
# of registry.example.com.

backend "container" {
  plugin  = "container"
  default = true

  limits {
    timeout   = "15m"
    cpu       = "1h" # all cores count
    memory    = "4GiB"
    disk      = "8GiB"
    processes = 4096 # threads count too
  }

  guest_env = {
    CI                  = "true" # test runners end, and installers don't ask
    npm_config_registry = "https://registry.example.com/"
  }

  network {
    allow = ["git.example.com", "registry.example.com"]

    # Guests clone and push with no credential of their own, and only in this organisation.
    header "Authorization" {
      host  = "git.example.com"
      value = "Basic ${base64encode("x-access-token:${env("GIT_TOKEN")}")}"
      paths = ["/acme/*"]
    }
  }
}

# Virtual bash over the same files, which starts quickest, for searching and reading.
backend "shell" {
  plugin = "shell"
}

storage {
  quota = "20GiB"
}
