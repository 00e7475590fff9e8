backend "shell" { plugin = "shell" }
backend "js" { plugin = "module" }

backend "container" {
  plugin        = "container"
  start_timeout = "2m"
  config {
    driver = "docker"
    image  = "testbed/busybox:1"
    pull   = "never"
  }
}
