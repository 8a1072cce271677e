# Runs the user's script, and notes the failures that PowerShell would pass over. Only what Windows
# PowerShell 5.1 has may be used. The script can see and shadow what is defined here, hence the prefix.
param([IO.BinaryReader]$validate_reader)

$global:validate_run = @{
    Marker = $validate_reader.ReadString(); Text = $validate_reader.ReadString()
    Objects = [Collections.Generic.List[object]]::new(); ExitCode = 0; SeenCode = 0; Completed = $false
}
$global:ErrorActionPreference = 'Stop'
$global:ProgressPreference = 'SilentlyContinue'
$global:OutputEncoding = [Text.UTF8Encoding]::new($false)
[Console]::OutputEncoding = $OutputEncoding
[Console]::Out.NewLine = [Console]::Error.NewLine = "`n"
[Console]::SetIn([IO.StreamReader]::new($validate_reader.BaseStream, $OutputEncoding))
if ($PSVersionTable.PSVersion -ge [version]'7.2') { $PSStyle.OutputRendering = 'PlainText' }

function validate_note($words) { [Console]::Error.Write("$($global:validate_run.Marker)$words`n") }

# Returns where the user's script is now, innermost call first. Code from a file or a module is not its affair.
function validate_places {
    foreach ($frame in Microsoft.PowerShell.Utility\Get-PSCallStack) {
        if ($frame.ScriptName) { return }
        if ($frame.Position.StartScriptPosition.GetFullScript() -ceq $global:validate_run.Text) { $frame.Position }
    }
}

function validate_calls($node) { $node.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $false) }

# Tells whether the first thing that a statement does is to look at the status of the one before it.
function validate_reads($node, $depth = 0) {
    $type = $node.GetType().Name
    if ($type -eq 'IfStatementAst') { $node = $node.Clauses[0].Item1 }
    elseif ($type -in 'SwitchStatementAst', 'WhileStatementAst') { $node = $node.Condition }
    elseif ($type -notmatch '^(Pipeline|Assignment|Exit|Return)') { return $false }
    $isStatus = { $args[0] -is [Management.Automation.Language.VariableExpressionAst] -and
        $args[0].VariablePath.UserPath -in '?', 'LASTEXITCODE', 'global:LASTEXITCODE' }
    if ($node.Find($isStatus, $false)) { return $true }
    foreach ($call in validate_calls $node) {
        $defined = $global:validate_run.Ast.Find({
                $args[0] -is [Management.Automation.Language.FunctionDefinitionAst] -and $args[0].Name -eq $call.GetCommandName() }, $true)
        if ($defined -and $defined.Body.EndBlock -and $defined.Body.EndBlock.Statements.Count -and $depth -lt 3) {
            return validate_reads $defined.Body.EndBlock.Statements[0] ($depth + 1)
        }
    }
    $false
}

# Says what becomes of the exit code of a program that has just failed: 'handled', 'last' or 'lost'.
function validate_fate($places, $code) {
    $otherwise = 'last'
    foreach ($place in $places) {
        $node = @($global:validate_run.Ast.FindAll({
                    $args[0].Extent.StartOffset -le $place.StartOffset -and $args[0].Extent.EndOffset -ge $place.EndOffset }, $true))[-1]
        $programs = 0
        foreach ($call in validate_calls $node) {
            $name = $call.GetCommandName()
            if ($code -eq -1 -and $name -in 'Select-Object', 'select') { return 'handled' } # Its reader stopped it.
            $found = if ($name) { $ExecutionContext.InvokeCommand.GetCommand($name, 'All') }
            if (-not $found -or $found.CommandType -eq 'Application') { $programs++ }
        }
        if ($programs -gt 1) { return 'lost' } # $LASTEXITCODE holds only the last one's.
        for (; $node.Parent; $node = $node.Parent) {
            $parent = $node.Parent
            $type = $parent.GetType().Name
            if ($type -eq 'FunctionDefinitionAst') { break } # Its caller decides.
            if ($type -eq 'PipelineChainAst' -and $parent.Operator -eq 'OrOr' -and $parent.LhsPipelineChain -eq $node) { return 'handled' }
            if ($type -match '^(DoUntil|DoWhile|While)Statement' -and (validate_reads $parent.Condition)) { return 'handled' }
            if ($type -match '^(Do|While|For|Switch|ScriptBlockExpression)') { return 'lost' }
            if ($type -eq 'IfStatementAst' -and $node.GetType().Name -ne 'StatementBlockAst') {
                if (validate_reads $node) { return 'handled' } else { return 'lost' }
            }
            if ($type -notin 'NamedBlockAst', 'StatementBlockAst') { continue }
            foreach ($statement in $parent.Statements) {
                if ($statement.Extent.StartOffset -lt $node.Extent.EndOffset) { continue }
                $otherwise = 'lost'
                if ($statement.Extent.Text -match '^(Write-(Host|Output|Verbose|Warning)|echo|Start-Sleep|sleep)\b') { continue }
                if (validate_reads $statement) { return 'handled' } else { return 'lost' }
            }
        }
    }
    $otherwise
}

function validate_ended($code) {
    $global:validate_run.SeenCode = $code
    if (-not $code -or -not ($places = @(validate_places))) { return }
    switch (validate_fate $places $code) {
        'last' { $global:validate_run.ExitCode = $code }
        'lost' { validate_note "program $($places[0].StartLineNumber) $code" }
    }
}

# PowerShell validates a variable whenever it is set, and it sets this one whenever a program ends.
[ValidateScript({ validate_ended $_; $true })]$global:LASTEXITCODE = 0

# Objects are formatted together, so that they make one table.
function validate_flush {
    if (-not $global:validate_run.Objects.Count) { return }
    $text = $global:validate_run.Objects | Microsoft.PowerShell.Utility\Out-String -Width 4096
    [Console]::Out.Write(($text -replace '[ \r]+\n', "`n"))
    $global:validate_run.Objects.Clear()
}

filter validate_output {
    if ($_ -is [bool] -and -not $_) { validate_note "false $(foreach ($place in validate_places) { $place.StartLineNumber; break })" }
    if ($_ -is [string] -or $_ -is [bool]) {
        validate_flush
        [Console]::Out.WriteLine([string]$_)
    } elseif ($_ -is [Management.Automation.ErrorRecord]) { # From 2>&1. Its usual form quotes the script.
        validate_flush
        [Console]::Out.WriteLine($_.ToString())
    } elseif ($null -ne $_) { $global:validate_run.Objects.Add($_) }
}

function validate_input { while ($null -ne ($line = [Console]::In.ReadLine())) { $line } }

try {
    $validate_errors = $null
    $global:validate_run.Ast = [Management.Automation.Language.Parser]::ParseInput($global:validate_run.Text, [ref]$null, [ref]$validate_errors)
    if ($validate_errors) {
        [Console]::Error.WriteLine($validate_errors[0].Message)
        validate_note "syntax $($validate_errors[0].Extent.StartLineNumber)"
        exit 1
    }
    $validate_script = $global:validate_run.Ast.GetScriptBlock()
    $validate_piped = $global:validate_run.Ast.Find({
            $args[0] -is [Management.Automation.Language.VariableExpressionAst] -and $args[0].VariablePath.UserPath -eq 'input' }, $false)
    do { # A break or continue outside any loop of the script ends this one.
        if ($validate_piped) { validate_input | & $validate_script | validate_output } else { & $validate_script | validate_output }
        $global:validate_run.Completed = $true
    } while ($false)
    if (-not $global:validate_run.Completed) { validate_note 'break' }
    if ($global:LASTEXITCODE -and $global:LASTEXITCODE -ne $global:validate_run.SeenCode) { exit $global:LASTEXITCODE }
    exit $global:validate_run.ExitCode
} catch {
    [Console]::Error.WriteLine($_.ToString())
    $validate_line = 0
    if ($_.InvocationInfo -and -not $_.InvocationInfo.ScriptName) { $validate_line = $_.InvocationInfo.ScriptLineNumber }
    if ($_.FullyQualifiedErrorId -like 'NativeCommandError*') { validate_note "stderr $validate_line" } else { validate_note "error $validate_line" }
    exit 1
} finally {
    validate_flush
    validate_note 'done'
    [Console]::Out.Write($global:validate_run.Marker)
    [Console]::Out.Flush()
}
