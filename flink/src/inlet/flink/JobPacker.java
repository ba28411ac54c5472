package inlet.flink;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Makes the one jar that Flink takes to every node: these classes, Inlet itself, and a job. It
 * needs no Flink. All but the job is compressed once, and cached.
 *
 * <p>Arguments: the jar to make, the job's file, the jar of these classes, and then pairs of a
 * name in the runtime and the file or folder to give it.
 */
public final class JobPacker {
  private JobPacker() {}

  public static void main(String[] arguments) throws IOException {
    Map<String, Path> runtime = new TreeMap<>();
    for (int i = 3; i < arguments.length; i += 2)
      list(Paths.get(arguments[i + 1]), arguments[i], runtime);
    Path jar = Files.copy(runtimeJar(Paths.get(arguments[2]), runtime), Paths.get(arguments[0]));
    try (FileSystem entries = FileSystems.newFileSystem(jar, (ClassLoader) null)) {
      Files.copy(Paths.get(arguments[1]), entries.getPath(ShippedFiles.JOB));
    }
  }

  private static void list(Path root, String name, Map<String, Path> files) throws IOException {
    try (Stream<Path> tree = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      tree.filter(Files::isRegularFile)
          .forEach(
              file
              -> files.put(Paths.get(name, root.relativize(file).toString()).toString(), file));
    }
  }

  private static Path runtimeJar(Path classes, Map<String, Path> runtime) throws IOException {
    StringBuilder index = new StringBuilder();
    StringBuilder times = new StringBuilder(Files.getLastModifiedTime(classes).toString());
    for (Map.Entry<String, Path> file : runtime.entrySet()) {
      index.append('\n').append(Files.size(file.getValue())).append(' ').append(file.getKey());
      times.append(Files.getLastModifiedTime(file.getValue()));
    }
    UUID digest =
        UUID.nameUUIDFromBytes(times.append(index).toString().getBytes(StandardCharsets.UTF_8));
    Path jar = ShippedFiles.cacheFolder().resolve(digest + ".jar");
    if (Files.exists(jar)) return jar;

    Path draft = Files.createTempFile(jar.getParent(), null, null);
    try (FileSystem compiled = FileSystems.newFileSystem(classes, (ClassLoader) null)) {
      Map<String, Path> entries = new TreeMap<>();
      list(compiled.getPath("/"), "", entries);
      runtime.forEach((name, file) -> entries.put(ShippedFiles.RUNTIME + name, file));
      write(draft, entries, digest + index.toString());
      return Files.move(draft, jar, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static void write(Path jar, Map<String, Path> entries, String index) throws IOException {
    try (ZipOutputStream zip =
             new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (Map.Entry<String, Path> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        Files.copy(entry.getValue(), zip);
      }
      zip.putNextEntry(new ZipEntry(ShippedFiles.INDEX));
      zip.write(index.getBytes(StandardCharsets.UTF_8));
    }
  }
}
