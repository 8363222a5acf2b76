// Submits a job, waits for it and reads its draws, with nothing but Java 17 or later:  java Fit.java
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.regex.Pattern;

public class Fit {
    static final String URL = System.getenv().getOrDefault("DRAWBRIDGE_URL", "http://localhost:8000");
    static final String KEY = System.getenv("DRAWBRIDGE_API_KEY");
    static final HttpClient HTTP = HttpClient.newHttpClient();

    public static void main(String[] args) throws Exception {
        String job = call("/v1/jobs", """
            {"target": {"family": "custom",
                        "model": ["p ~ beta(1, 1)", "k ~ binomial(n, p)"],
                        "data": {"k": 7, "n": 20}},
             "seed": 1}""");
        String path = "/v1/jobs/" + field(job, "id");
        while (List.of("queued", "running").contains(field(job, "status"))) {
            job = call(path + "?wait=25", null);
        }
        if (!field(job, "converged").equals("true")) throw new IllegalStateException("No answer: " + job);

        var p = call(path + "/samples?format=csv&variables=p", null).lines()
            .skip(1) // The header: chain,draw,p
            .mapToDouble(line -> Double.parseDouble(line.split(",")[2]))
            .summaryStatistics();
        System.out.println(p.getCount() + " draws of p, with mean " + p.getAverage());
    }

    static String call(String path, String body) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(URL + path));
        if (KEY != null) request.header("Authorization", "Bearer " + KEY);
        if (body != null) request.header("Content-Type", "application/json").POST(HttpRequest.BodyPublishers.ofString(body));
        var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 400) throw new IOException(response.statusCode() + ": " + response.body());
        return response.body();
    }

    /** The JDK has no JSON parser. This reads a one-word value; an application would use Jackson or Gson. */
    static String field(String json, String name) {
        return Pattern.compile("\"" + name + "\":\"?(\\w+)").matcher(json).results().findFirst().orElseThrow().group(1);
    }
}
