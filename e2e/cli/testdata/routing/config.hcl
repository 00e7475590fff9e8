plugin "kindless" { command = ["./kindless"] }
plugin "accelerated" { command = ["./accelerated"] }

backend "cpu" { plugin = "accelerated" }

backend "small" {
  plugin = "accelerated"
  config {
    accelerator = { kind = "gpu", memory = 8589934592, quantizations = ["int4"] }
  }
}

backend "large" {
  plugin = "accelerated"
  config {
    accelerator = { kind = "gpu", memory = 85899345920, quantizations = ["int4", "fp16"] }
  }
}

backend "mystery" { plugin = "kindless" }

backend "stated" {
  plugin      = "kindless"
  source_kind = "cobol"
}
