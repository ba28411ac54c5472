# kubectl create configmap inlet-orders --from-file=job.sql --from-file=hive-site.xml \
#   --from-file=core-site.xml --from-file=hdfs-site.xml
# The job's position is in its table, so the pod needs no volume of its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inlet-orders
spec:
  # A job has one writer, and a second instance is refused.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: inlet-orders
  template:
    metadata:
      labels:
        app: inlet-orders
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8470"
    spec:
      terminationGracePeriodSeconds: 120
      containers:
        - name: inlet
          image: inlet
          args: [run, /job/job.sql, --ui=0.0.0.0:8470, --log-format=json]
          env:
            - {name: HIVE_CONF_DIR, value: /job}
            - {name: HADOOP_CONF_DIR, value: /job}
          ports:
            - {name: ui, containerPort: 8470}
          livenessProbe:
            httpGet: {path: /healthz, port: ui}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: ui}
            timeoutSeconds: 5
          resources:
            # inlet.memory.limit is 512 MB by default.
            requests: {cpu: 250m, memory: 640Mi}
            limits: {memory: 640Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: job, mountPath: /job, readOnly: true}
      volumes:
        - name: job
          configMap:
            name: inlet-orders
