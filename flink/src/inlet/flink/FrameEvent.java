package inlet.flink;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A frame on its way to or from the enumerator, as an event or as splits. */
final class FrameEvent implements SourceEvent, SourceSplit {
  private static final long serialVersionUID = 1;

  final byte[] frame;

  FrameEvent(byte[] frame) {
    this.frame = frame;
  }

  @Override
  public String splitId() {
    return "splits of task " + Frames.address(frame);
  }

  static final class Serializer implements SimpleVersionedSerializer<FrameEvent> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(FrameEvent frameEvent) {
      return frameEvent.frame;
    }

    @Override
    public FrameEvent deserialize(int version, byte[] frame) {
      return new FrameEvent(frame);
    }
  }
}
