// Uploads a CSV file with the columns price and units, fits a regression to it, and scores a new price.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"example/drawbridge"
)

func must[T any](value T, _ *http.Response, err error) T {
	var refusal *drawbridge.GenericOpenAPIError
	if errors.As(err, &refusal) {
		log.Fatalf("%s: %s", err, refusal.Body())
	} else if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	settings := drawbridge.NewConfiguration()
	settings.Servers = drawbridge.ServerConfigurations{{URL: os.Getenv("DRAWBRIDGE_URL")}}
	if key := os.Getenv("DRAWBRIDGE_API_KEY"); key != "" {
		settings.AddDefaultHeader("Authorization", "Bearer "+key)
	}
	client, ctx := drawbridge.NewAPIClient(settings), context.Background()

	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	table := must(client.TablesAPI.UploadTable(ctx).Body(file).Execute())

	params := drawbridge.NewRegressionParams("units ~ price")
	params.SetLikelihood("poisson")
	target := drawbridge.NewRegressionTarget("regression", *params)
	target.SetTable([]string{table.Id})
	request := drawbridge.NewJob(drawbridge.RegressionTargetAsJobTarget(target))

	job := must(client.JobsAPI.SubmitJob(ctx).Job(*request).Execute())
	for job.Status == "queued" || job.Status == "running" {
		job = must(client.JobsAPI.GetJob(ctx, job.Id).Wait(25).Execute())
	}
	result := job.GetResult()
	if !job.GetConverged() {
		log.Fatalf("No answer: %s %v", job.GetError().Message, result.Warnings)
	}

	means := map[string]float64{}
	for _, row := range result.Summary {
		means[row.GetName()] = row.GetMean()
	}
	chains := (*must(client.DrawsAPI.GetSamples(ctx, job.Id).Execute()))["price"]
	rows := drawbridge.PredictionRequest{Data: map[string]any{"price": []float64{2}}}
	scores := must(client.JobsAPI.Score(ctx, job.Id).PredictionRequest(rows).Execute())
	fmt.Printf("job %s with seed %d: price %v from %d draws, units %v\n",
		job.Id, job.Seed, means["price"], len(chains)*len(chains[0]), scores.Summary[0].GetMean())
}
