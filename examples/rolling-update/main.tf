module "first" {
  source    = "./batch"
  release   = var.release
  addresses = var.batches[0]
  timeout   = var.timeout
}

module "second" {
  source     = "./batch"
  release    = var.release
  addresses  = var.batches[1]
  timeout    = var.timeout
  depends_on = [module.first]
}

module "third" {
  source     = "./batch"
  release    = var.release
  addresses  = var.batches[2]
  timeout    = var.timeout
  depends_on = [module.second]
}
