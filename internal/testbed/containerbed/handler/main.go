// Handler is a Lambda function, built with AWS's own library. Its argument says which events it takes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
)

func main() {
	lambda.Start(map[string]any{"http-v2": v2, "http-v1": v1, "raw": raw}[os.Args[1]])
}

func v2(ctx context.Context, call events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
	switch call.RawPath {
	case "/fail":
		return events.APIGatewayV2HTTPResponse{}, errors.New("on purpose")
	case "/panic":
		panic("on purpose")
	case "/hang":
		time.Sleep(time.Hour)
	}
	deadline, _ := ctx.Deadline()
	return events.APIGatewayV2HTTPResponse{
		StatusCode: 201, Body: call.Body, IsBase64Encoded: call.IsBase64Encoded, Cookies: call.Cookies,
		Headers: map[string]string{
			"x-saw": fmt.Sprint(lambdacontext.FunctionName,
				" ", call.RequestContext.HTTP.Method, " ", call.RawPath, " ", call.QueryStringParameters),
			"x-left": time.Until(deadline).String(),
		},
	}, nil
}

func v1(call events.APIGatewayProxyRequest) (events.APIGatewayProxyResponse, error) {
	return events.APIGatewayProxyResponse{
		StatusCode: 200, Body: fmt.Sprint(call.HTTPMethod, " ", call.Path, " ", call.MultiValueQueryStringParameters),
	}, nil
}

func raw(terms struct{ A, B int }) (int, error) { return terms.A + terms.B, nil }
