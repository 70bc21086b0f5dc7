# Writes adonis2.csv. Run it in this folder.
library(vegan)
sheet <- read.csv("metadata.csv", row.names = 1, stringsAsFactors = TRUE)
counts <- read.csv("x.csv", row.names = 1)
d <- vegdist(counts / rowSums(counts), "bray")

residual <- function(model) adonis2(reformulate(model, "d"), sheet, permutations = 0)["Residual", ]

# Type II: what a term adds to all that do not contain it. Its F is against the whole model's residual.
row_of <- function(term, model) {
  contains <- function(other) all(strsplit(term, ":")[[1]] %in% strsplit(other, ":")[[1]])
  others <- Filter(Negate(contains), model)
  own <- residual(others) - residual(c(others, term))
  left <- residual(model)
  f <- (own$SumOfSqs / own$Df) / (left$SumOfSqs / left$Df)
  data.frame(term, df = own$Df, sum_of_squares = own$SumOfSqs, r_squared = own$R2, statistic = f)
}

table_of <- function(case, model, terms = model) {
  left <- residual(model)
  rows <- do.call(rbind, lapply(terms, row_of, model))
  cbind(case, rbind(rows, list("residual", left$Df, left$SumOfSqs, left$R2, NA)))
}

two <- c("diet", "time", "diet:time")
three <- c("diet", "time", "sex", "diet:time", "diet:sex", "time:sex", "diet:time:sex")
write.csv(rbind(
  table_of("two factors", two),
  table_of("three factors", three),
  table_of("covariates", c("weight", "sex", two)),
  table_of("curve and strata", c("poly(weight, 3)", "run", two)),
  table_of("one factor and a covariate", c("weight", "diet")),
  table_of("gradient", c("diet", "dose", "diet:dose")),
  table_of("between subjects", c("sex", "time", "sex:time")),
  table_of("within subjects", c("infant", "sex", "time", "sex:time"), c("time", "sex:time"))
), "adonis2.csv", row.names = FALSE)
