# Submits a job, waits for it and reads its draws, with httr and jsonlite:  Rscript fit.R
library(httr)
library(jsonlite)

url <- Sys.getenv("DRAWBRIDGE_URL", "http://localhost:8000")
key <- Sys.getenv("DRAWBRIDGE_API_KEY")

request <- function(verb, path, ...) {
  response <- VERB(verb, paste0(url, path), if (nzchar(key)) add_headers(Authorization = paste("Bearer", key)), ...)
  text <- content(response, "text", encoding = "UTF-8")
  if (http_error(response)) stop(status_code(response), ": ", text)
  text
}

target <- list(family = "custom", model = c("p ~ beta(1, 1)", "k ~ binomial(n, p)"), data = list(k = 7, n = 20))
# Without `digits`, jsonlite rounds the data to four decimals. Without `na`, it sends NA as text.
body <- toJSON(list(target = target, seed = 1), auto_unbox = TRUE, digits = NA, na = "null")

job <- fromJSON(request("POST", "/v1/jobs", body = body, content_type_json()))
while (job$status %in% c("queued", "running")) {
  job <- fromJSON(request("GET", paste0("/v1/jobs/", job$id, "?wait=25")))
}
if (!isTRUE(job$converged)) stop("No answer: ", job$status, " ", job$error$message, job$result$warnings$message)

draws <- read.csv(text = request("GET", paste0("/v1/jobs/", job$id, "/samples?format=csv")), check.names = FALSE)
cat(nrow(draws), " draws of p, with mean ", mean(draws$p), "\n", sep = "")
