// Uploads a CSV file with the columns price and units, fits a regression to it, and scores a new price.
import java.io.File;
import java.util.List;
import java.util.Map;
import org.openapitools.client.ApiClient;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

public class Fit {
    public static void main(String[] args) throws Exception {
        var client = new ApiClient();
        client.updateBaseUri(System.getenv("DRAWBRIDGE_URL"));
        String key = System.getenv("DRAWBRIDGE_API_KEY");
        if (key != null) client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + key));
        var jobs = new JobsApi(client);

        var table = new TablesApi(client).uploadTable(new File(args[0]), null, null, null, null, null, null, null);
        var target = new RegressionTarget()
            .family(RegressionTarget.FamilyEnum.REGRESSION)
            .params(new RegressionParams().formula("units ~ price").likelihood(RegressionParams.LikelihoodEnum.POISSON))
            .table(List.of(table.getId()));

        var job = jobs.submitJob(new Job().target(new JobTarget(target)), null, null, null);
        while (job.getStatus() == JobState.StatusEnum.QUEUED || job.getStatus() == JobState.StatusEnum.RUNNING) {
            job = jobs.getJob(job.getId(), 25.0, null);
        }
        if (!Boolean.TRUE.equals(job.getConverged())) throw new IllegalStateException("No answer: " + job);

        var price = job.getResult().getSummary().stream().filter(row -> row.getName().equals("price")).findFirst().get();
        var chains = new DrawsApi(client).getSamples(job.getId(), null, null, null, null).get("price");
        var scores = jobs.score(job.getId(), new PredictionRequest().data(Map.of("price", List.of(2.0))));
        System.out.printf("job %s with seed %s: price %s from %s draws, units %s%n",
            job.getId(), job.getSeed(), price.getMean(), chains.size() * chains.get(0).size(),
            scores.getSummary().get(0).getMean());
    }
}
