import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;

/**
 * Answers the one line of JSON of each connection with {"rows"} or {"error"}, one at a time. The
 * request {} only asks whether the server is up.
 */
final class JsonServer {
  static final ObjectMapper JSON = new ObjectMapper();

  interface Handler {
    List<?> rows(JsonNode request) throws Exception;
  }

  static void serve(String port, Handler handler) throws IOException {
    try (var server =
        new ServerSocket(Integer.parseInt(port), 64, InetAddress.getLoopbackAddress())) {
      while (true) {
        try (Socket client = server.accept()) {
          String line =
              new BufferedReader(new InputStreamReader(client.getInputStream())).readLine();
          if (line != null) {
            String reply = JSON.writeValueAsString(answer(handler, JSON.readTree(line)));
            client.getOutputStream().write((reply + "\n").getBytes());
          }
        } catch (IOException clientLeft) {
          clientLeft.printStackTrace();
        }
      }
    }
  }

  private static Map<String, Object> answer(Handler handler, JsonNode request) {
    try {
      return Map.of("rows", request.size() == 0 ? List.of() : handler.rows(request));
    } catch (Exception | LinkageError | AssertionError failure) {
      failure.printStackTrace();
      StringBuilder causes = new StringBuilder();
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        causes.append(cause.toString().lines().findFirst().orElse("")).append('\n');
      }
      return Map.of("error", causes.toString());
    }
  }
}
