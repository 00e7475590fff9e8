backend "js" {
  plugin = "module"
  tools  = ["db.query", "memory.*"]

  # The guest calls these with plain fetch. The gateway adds each key, for its one endpoint.
  network {
    allow = ["api.anthropic.com", "api.search.brave.com"]

    header "X-Api-Key" {
      host    = "api.anthropic.com"
      value   = env("ANTHROPIC_API_KEY")
      methods = ["POST"]
      paths   = ["/v1/messages"]
    }

    header "X-Subscription-Token" {
      host    = "api.search.brave.com"
      value   = env("BRAVE_API_KEY")
      methods = ["GET"]
      paths   = ["/res/v1/web/search"]
    }
  }

  # What the agent knows how to do. It can read and import these, and can't change them.
  mount "/skills" {
    source = "skills"
  }
}
