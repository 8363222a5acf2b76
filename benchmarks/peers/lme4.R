# Fits one mixed model, and prints its estimates and the seconds that the fit took.
# Arguments: a CSV file, the formula, the family, then the grouping columns.
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)
groups <- arguments[-(1:3)]
data <- read.csv(arguments[1], stringsAsFactors = TRUE, colClasses = setNames(rep("factor", length(groups)), groups))
formula <- as.formula(arguments[2])
is_normal <- arguments[3] == "gaussian"

# The check of the optimum's derivatives changes no estimate, so it is left out.
seconds <- system.time(
  model <- if (is_normal) {
    lmer(formula, data, control = lmerControl(calc.derivs = FALSE))
  } else {
    glmer(formula, data, family = arguments[3], control = glmerControl("nloptwrap", calc.derivs = FALSE))
  }
)[["elapsed"]]

estimates <- as.list(fixef(model))
for (column in names(Filter(is.factor, data))) {
  for (level in levels(data[[column]])) {
    names(estimates)[names(estimates) == paste0(column, level)] <- sprintf("%s[%s]", column, level)
  }
}
names(estimates)[names(estimates) == "(Intercept)"] <- "Intercept"
for (group in groups) estimates[[sprintf("%s_Intercept_sd", group)]] <- attr(VarCorr(model)[[group]], "stddev")[[1]]
if (is_normal) estimates$sigma <- sigma(model)
cat(jsonlite::toJSON(list(estimates = estimates, seconds = seconds), auto_unbox = TRUE, digits = NA))
