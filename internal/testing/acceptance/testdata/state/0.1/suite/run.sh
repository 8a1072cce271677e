echo "<testsuite><testcase name=\"runs\"/></testsuite>" >report.xml
