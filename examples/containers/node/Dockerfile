FROM docker.io/library/node:22-slim
WORKDIR /srv
COPY package.json ./
RUN npm install --omit=dev
COPY index.js ./
USER node
CMD ["node", "node_modules/@google-cloud/functions-framework/build/src/main.js", "--target=hello"]
