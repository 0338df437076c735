FROM docker.io/library/python:3.13-slim
WORKDIR /srv
COPY app.py ./
USER 65534
CMD ["python3", "app.py"]
