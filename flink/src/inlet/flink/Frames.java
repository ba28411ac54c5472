package inlet.flink;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * A frame is a byte array: its kind, an address of 4 bytes, and a payload that only workers
 * understand, unless it is text. src/cluster/worker/frame.h describes the kinds.
 */
final class Frames {
  static final byte JOB = 'J';
  static final byte TO_COORDINATOR = 'C';
  static final byte TO_PEER = 'P';
  static final byte SPLITS = 'S';
  static final byte END = 'E';
  static final byte METRICS = 'M';
  static final byte RESTART = 'R';
  static final byte FAIL = 'F';
  /** Between subtasks only: all tasks have started, and the address is their number. */
  static final byte READY = '!';

  static final int EVERY_TASK = -1;
  private static final int HEADER_BYTES = 5;

  private Frames() {}

  static byte[] of(byte kind, int address, byte[] payload) {
    return ByteBuffer.allocate(HEADER_BYTES + payload.length)
        .put(kind)
        .putInt(address)
        .put(payload)
        .array();
  }

  static byte kind(byte[] frame) {
    return frame[0];
  }

  static int address(byte[] frame) {
    return ByteBuffer.wrap(frame).getInt(1);
  }

  static String text(byte[] frame) {
    return new String(frame, HEADER_BYTES, frame.length - HEADER_BYTES, StandardCharsets.UTF_8);
  }
}
