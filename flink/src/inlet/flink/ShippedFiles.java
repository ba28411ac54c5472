package inlet.flink;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** What JobPacker has put into the job's jar. */
final class ShippedFiles {
  static final String JOB = "inlet/job";
  /** The runtime's digest, then a line for each of its files: the size, a space and the name. */
  static final String INDEX = "inlet/runtime-index";
  static final String RUNTIME = "inlet/runtime/";

  private ShippedFiles() {}

  static byte[] read(String name) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream resource = open(name)) {
      byte[] buffer = new byte[1 << 16];
      for (int size = resource.read(buffer); size >= 0; size = resource.read(buffer)) {
        bytes.write(buffer, 0, size);
      }
    }
    return bytes.toByteArray();
  }

  /**
   * Gives the folder of Inlet on this node, which all jobs of one build share. Each file appears
   * whole, and one that a cleaner has deleted comes back.
   */
  static synchronized Path unpackRuntime() throws IOException {
    String[] lines = new String(read(INDEX), StandardCharsets.UTF_8).split("\n");
    Path root = cacheFolder().resolve(lines[0]);
    for (int i = 1; i < lines.length; i++) {
      String[] fields = lines[i].split(" ", 2);
      Path file = root.resolve(fields[1]);
      if (Files.exists(file) && Files.size(file) == Long.parseLong(fields[0])) continue;
      Files.createDirectories(file.getParent());
      Path draft = Files.createTempFile(root, null, null);
      try (InputStream resource = open(RUNTIME + fields[1])) {
        Files.copy(resource, draft, StandardCopyOption.REPLACE_EXISTING);
        Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rwx------"));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    }
    return root;
  }

  /** Programs are run from it, so it must be this user's alone. */
  static Path cacheFolder() throws IOException {
    Path probe = Files.createTempFile("inlet", null);
    try {
      Path folder = Paths.get(System.getProperty("java.io.tmpdir"),
                              "inlet-" + Files.getOwner(probe).getName());
      try {
        return Files.createDirectory(
            folder,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      } catch (FileAlreadyExistsException earlier) {
        boolean isOurs =
            Files.getOwner(folder, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(probe));
        String mode = PosixFilePermissions.toString(
            Files.getPosixFilePermissions(folder, LinkOption.NOFOLLOW_LINKS));
        if (isOurs && mode.equals("rwx------")) return folder;
        throw new IOException(folder + " is not this user's alone; delete it", earlier);
      }
    } finally {
      Files.delete(probe);
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream resource = ShippedFiles.class.getClassLoader().getResourceAsStream(name);
    if (resource != null) return resource;
    throw new FileNotFoundException("this jar holds no job; submit one with `inlet run --cluster`");
  }
}
